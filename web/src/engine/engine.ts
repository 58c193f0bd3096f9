// Sends requests to a worker, one at a time.

import moduleUrl from "../../generated/quotasim_wasm_bg.wasm?url";
import type { Answer, FromWorker, Problem, Request, ToWorker } from "./protocol.ts";

/** The engine refused a request, or could not finish it. */
export class EngineError extends Error {
  readonly problems: Problem[];

  constructor(problems: Problem[]) {
    super(problems.map((problem) => [problem.message, ...problem.remarks].join("; ")).join("\n"));
    this.problems = problems;
  }

  static saying(message: string, help: string): EngineError {
    return new EngineError([{ message, remarks: [help], rendered: `${message}\n${help}`, range: null }]);
  }
}

export function problemsOf(error: unknown): Problem[] {
  return (error instanceof EngineError ? error : EngineError.saying(String(error), "Reload the page.")).problems;
}

export interface Options {
  blobs?: Blob[];
  signal?: AbortSignal;
  onProgress?: (share: number) => void;
}

// Workers share one compiled module, and so the machine code that the browser has optimised.
const compiled = WebAssembly.compileStreaming(fetch(moduleUrl));

export class Engine {
  #worker: Worker | null = null;
  #queue: Promise<unknown> = Promise.resolve();

  /** Aborting ends the worker, because the module does not return before it is done. */
  ask<R extends Request>(request: R, options: Options = {}): Promise<Answer<R>> {
    const answer = this.#queue.then(() => this.#send(request, options));
    this.#queue = answer.catch(() => null);
    return answer as Promise<Answer<R>>;
  }

  /** Ends the worker, which is the only way to give its memory back. */
  release(): void {
    this.#worker?.terminate();
    this.#worker = null;
  }

  async #send(request: Request, { blobs = [], signal, onProgress }: Options): Promise<unknown> {
    const worker = (this.#worker ??= new Worker(new URL("./worker.ts", import.meta.url), { type: "module" }));
    const module = await compiled;
    signal?.throwIfAborted();
    const finished = new AbortController();
    return new Promise((resolve, reject) => {
      const fail = (error: Error): void => {
        this.release();
        reject(error);
      };
      signal?.addEventListener("abort", () => fail(signal.reason as Error), { signal: finished.signal });
      worker.onerror = () => fail(EngineError.saying("The simulator could not start.", "Reload the page."));
      worker.onmessage = ({ data }: MessageEvent<FromWorker>) => {
        if ("progress" in data) onProgress?.(data.progress);
        else if ("answer" in data) resolve(data.answer);
        else if ("problems" in data) reject(new EngineError(data.problems));
        else
          fail(data.isOutOfMemory ? outOfMemory() : EngineError.saying("quotasim has a bug, and stopped.", data.crash));
      };
      worker.postMessage({ module, request, blobs } satisfies ToWorker);
    }).finally(() => finished.abort());
  }
}

function outOfMemory(): EngineError {
  return EngineError.saying(
    "The simulation ran out of memory.",
    "Simulate fewer users or devices, or download the scenario and run it with the quotasim program.",
  );
}
