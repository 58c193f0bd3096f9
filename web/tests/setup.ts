import { execFileSync } from "node:child_process";

/** Builds the quotasim program, which the tests compare with, and gives them its path. */
export default function setup(): void {
  const flags = ["build", "--locked", "--message-format=json"];
  const lines = execFileSync("cargo", flags, { cwd: "..", encoding: "utf8", maxBuffer: Infinity }).trim().split("\n");
  process.env.QUOTASIM = lines
    .map((line) => (JSON.parse(line) as { executable?: string }).executable)
    .findLast(Boolean);
}
