// A scenario in a link's fragment, which a browser never sends to a server.

import type { Scenario } from "./storage.ts";

const PREFIX = "#scenario=";
/** Of a link's content before compression. A link is somebody else's input, and may expand a thousandfold. */
const MOST_BYTES = 8 << 20;
/** The engine reads no longer scenario, and one would crowd the user's own out of the browser's storage. */
const MOST_TEXT = 1 << 20;
/** Longer links do not survive chat programs and mail. */
const USABLE_LENGTH = 32_000;

interface Packed {
  name: string;
  text: string;
  /** Each file's name, and its bytes as the characters 0 to 255. */
  files: [string, string][];
}

/** The link, and the names of the files that were too large for it. */
export async function makeLink({ name, text, files }: Scenario): Promise<{ url: string; leftOut: string[] }> {
  const packed: Packed = { name, text, files: [] };
  const leftOut = [];
  for (const file of files.toSorted((a, b) => a.blob.size - b.blob.size)) {
    const fits = file.blob.size < MOST_BYTES / 16;
    if (fits) packed.files.push([file.name, await characters(file.blob)]);
    if (fits && (await pack(packed)).length <= USABLE_LENGTH) continue;
    if (fits) packed.files.pop();
    leftOut.push(file.name);
  }
  return { url: new URL(PREFIX + (await pack(packed)), location.href).href, leftOut };
}

export function isLink(hash: string): boolean {
  return hash.startsWith(PREFIX);
}

export async function readLink(hash: string): Promise<Scenario> {
  const packed = await unpack(hash.slice(PREFIX.length)).catch(() => null);
  if (!isPacked(packed)) throw new Error("This link is cut short, damaged or too large. Ask for the scenario's file.");
  const files = packed.files.map(([name, content]) => ({ name, blob: new Blob([bytes(content)]) }));
  // The name is that of a download, so it must not be that of a program.
  const stem = packed.name.replace(/\.ya?ml$/i, "").replace(/[^\p{L}\p{N} ._-]/gu, "_");
  return { name: `${stem.slice(0, 100) || "scenario"}.yaml`, text: packed.text, files };
}

function isPacked(value: unknown): value is Packed {
  const { name, text, files } = (value ?? {}) as Record<string, unknown>;
  const isFile = (file: unknown): boolean =>
    Array.isArray(file) && typeof file[0] === "string" && typeof file[1] === "string";
  const hasFiles = Array.isArray(files) && files.length <= 100 && files.every(isFile);
  return typeof name === "string" && typeof text === "string" && text.length <= MOST_TEXT && hasFiles;
}

async function pack(packed: Packed): Promise<string> {
  const stream = new Blob([JSON.stringify(packed)]).stream().pipeThrough(new CompressionStream("deflate"));
  const base64 = btoa(await characters(await new Response(stream).blob()));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

async function unpack(text: string): Promise<unknown> {
  const compressed = new Blob([bytes(atob(text.replaceAll("-", "+").replaceAll("_", "/")))]);
  let size = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      size += chunk.length;
      if (size > MOST_BYTES) throw new RangeError("too large");
      output.enqueue(chunk);
    },
  });
  return new Response(compressed.stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(bounded)).json();
}

async function characters(blob: Blob): Promise<string> {
  return Array.from(new Uint8Array(await blob.arrayBuffer()), (byte) => String.fromCharCode(byte)).join("");
}

function bytes(characters: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(characters, (character) => character.charCodeAt(0));
}
