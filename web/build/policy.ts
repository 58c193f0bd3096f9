// The content security policy. A report's frame inherits it, so it names the report's script and style by their hashes.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Plugin } from "vite";
import { ask } from "./engine.ts";

function hash(text: string): string {
  return `'sha256-${createHash("sha256").update(text.replace(/\r\n?/g, "\n")).digest("base64")}'`;
}

function policy(): string {
  const source = { name: "sample.yaml", text: ask({ kind: "starter", platform: "custom" }), files: [] };
  const { html } = ask({ kind: "command", command: "run", source });
  const hashes = (tag: string): string =>
    Array.from(html.matchAll(new RegExp(`<${tag}>(.*?)</${tag}>`, "gs")), (match) => hash(match[1] ?? "")).join(" ");
  const frameScript = readFileSync(new URL("../src/result/frame-script.js", import.meta.url), "utf8");
  return [
    "default-src 'none'",
    `script-src 'self' 'wasm-unsafe-eval' ${hashes("script")} ${hash(frameScript)}`,
    `style-src 'self' ${hashes("style")}`,
    "img-src 'self' data:",
    "connect-src 'self'",
    "worker-src 'self'",
    "frame-src blob:",
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
}

export function contentSecurityPolicy(): Plugin {
  return {
    name: "quotasim-content-security-policy",
    // The development server injects styles of its own.
    apply: "build",
    transformIndexHtml: (html) =>
      html.replace(
        "<title>",
        (title) => `<meta http-equiv="Content-Security-Policy" content="${policy()}" />\n${title}`,
      ),
  };
}
