import { execFileSync } from "node:child_process";

/** Builds the program that the tests compare with, unless `QUOTASIM` already has its path. */
export default function setup(): void {
  if (process.env.QUOTASIM) return;
  const flags = ["build", "--locked", "--message-format=json"];
  const lines = execFileSync("cargo", flags, { cwd: "..", encoding: "utf8", maxBuffer: Infinity }).trim().split("\n");
  process.env.QUOTASIM = lines
    .map((line) => (JSON.parse(line) as { executable?: string }).executable)
    .findLast(Boolean);
}
