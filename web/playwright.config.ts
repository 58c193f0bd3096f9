import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

const PORT = "4174";
// Without a Chromium on the PATH, Playwright uses its own: `npx playwright install chromium`.
const chromium = process.env.PATH?.split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);

export default defineConfig({
  testDir: "tests",
  globalSetup: "./tests/setup.ts",
  forbidOnly: true,
  // These only end a test that hangs. No test asserts how long anything takes.
  timeout: 180_000,
  expect: { timeout: 60_000 },
  use: {
    baseURL: `http://127.0.0.1:${PORT}/`,
    viewport: { width: 1440, height: 900 },
    launchOptions: { executablePath: chromium },
  },
  webServer: { command: `vite preview --host 127.0.0.1 --port ${PORT} --strictPort`, url: `http://127.0.0.1:${PORT}/` },
});
