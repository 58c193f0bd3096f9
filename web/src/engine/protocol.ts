// The messages of crates/wasm, and those between the page and its workers.

/** A YAML value as it is written. Every scalar is a string. */
export type Value = string | null | Value[] | { [key: string]: Value };

export type Command = "run" | "review" | "sweep" | "plan" | "advise";

export interface Source {
  name: string;
  text: string;
  /** The attachments' names, in the order of the blobs that go with the request. */
  files: string[];
}

export interface Problem {
  message: string;
  remarks: string[];
  rendered: string;
  range: [number, number] | null;
}

export interface Facts {
  name: string;
  /** About how much a run costs, as a number of requests. */
  work: number;
  /** Half of the duration, as a scenario would write it. */
  halfway: string;
  calls: string[];
  workloads: string[];
  deviceTypes: string[];
  /** The indices of the attachments that the scenario reads. */
  files: number[];
}

export interface Inspection {
  values: Value;
  hasScripts: boolean;
  errors: Problem[];
  warnings: Problem[];
  facts: Facts | null;
}

/** Settings to write into the scenario, and the command to show afterwards. */
export interface Action {
  text: string;
  set: string[];
  command: Command;
}

export interface Report {
  passed: boolean | null;
  verdict: string;
  html: string;
  files: { name: string; text: string }[];
  /** One for each of the report's next steps; `null` where only the command line can take it. */
  actions: (Action | null)[];
}

export interface Schema {
  description?: string;
  type?: string | string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  enum?: unknown[];
  examples?: unknown[];
}

export interface Builtin {
  name: string;
  description: string;
  platform: string | null;
  parameters: Record<string, { default?: Value; description?: string }> | null;
}

export interface Catalog {
  version: string;
  schema: Schema;
  platforms: Builtin[];
  libraries: Builtin[];
}

export type Request =
  | { kind: "catalog" }
  | { kind: "starter"; platform: string; library?: string | undefined }
  | { kind: "inspect"; source: Source }
  | { kind: "rewrite"; source: Source; set: string[] }
  | { kind: "command"; source: Source; command: Command }
  | { kind: "limits"; source: Source; platform: string | null };

interface Answers {
  catalog: Catalog;
  starter: string;
  inspect: Inspection;
  rewrite: string;
  command: Report;
  limits: Report;
}

export type Answer<R extends Request> = Answers[R["kind"]];

export type Response<R extends Request = Request> = { answer: Answer<R> } | { problems: Problem[] };

export interface ToWorker {
  module: WebAssembly.Module;
  request: Request;
  blobs: Blob[];
}

export type FromWorker = Response | { progress: number } | { crash: string; isOutOfMemory: boolean };

/** What the module calls, as `host`. */
export interface Host {
  read(file: number, offset: number, buffer: Uint8Array): number;
  seconds(): number;
  progress(share: number): void;
  panicked(message: string): void;
}
