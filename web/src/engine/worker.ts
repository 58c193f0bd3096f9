// Runs the WebAssembly module off the page's thread.

import init, { respond } from "../../generated/quotasim_wasm.js";
import type { FromWorker, Host, Response, ToWorker } from "./protocol.ts";

declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

const PROGRESS_INTERVAL_MS = 100;

function send(message: FromWorker): void {
  postMessage(message);
}

async function serve({ module, request, blobs }: ToWorker): Promise<FromWorker> {
  let reportedAt = performance.now();
  const panics: string[] = [];
  const host: Host = {
    read(file, offset, buffer) {
      const part = blobs[file]?.slice(offset, offset + buffer.length) ?? new Blob();
      const bytes = new Uint8Array(new FileReaderSync().readAsArrayBuffer(part));
      buffer.set(bytes);
      return bytes.length;
    },
    seconds: () => performance.now() / 1000,
    progress(share) {
      if (performance.now() - reportedAt < PROGRESS_INTERVAL_MS) return;
      reportedAt = performance.now();
      send({ progress: share });
    },
    panicked: (message) => panics.push(message),
  };
  Object.assign(globalThis, { host });
  try {
    await init({ module_or_path: module });
    return JSON.parse(respond(JSON.stringify(request))) as Response;
  } catch (error) {
    // Rust traps without a panic when an allocation fails, and panics when a size exceeds the address space.
    const crash = panics[0] ?? String(error);
    const isOutOfMemory = /unreachable|out of memory/i.test(String(error)) && panics.length === 0;
    return { crash, isOutOfMemory: isOutOfMemory || crash.includes("capacity overflow") };
  }
}

addEventListener("message", (event: MessageEvent<ToWorker>) => void serve(event.data).then(send));
