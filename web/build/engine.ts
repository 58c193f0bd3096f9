// The WebAssembly module in Node, for the build to ask.

import { readFileSync } from "node:fs";
import { initSync, respond } from "../generated/quotasim_wasm.js";
import type { Answer, Host, Request, Response } from "../src/engine/protocol.ts";

initSync({ module: readFileSync(new URL("../generated/quotasim_wasm_bg.wasm", import.meta.url)) });

export function ask<R extends Request>(request: R, files: Buffer[] = []): Answer<R> {
  const host: Host = {
    read: (file, offset, buffer) => files[file]?.copy(buffer, 0, offset) ?? 0,
    seconds: () => performance.now() / 1000,
    progress: () => undefined,
    panicked: console.error,
  };
  Object.assign(globalThis, { host });
  const response = JSON.parse(respond(JSON.stringify(request))) as Response<R>;
  if ("answer" in response) return response.answer;
  throw new Error(response.problems.map((problem) => problem.rendered).join("\n"));
}
