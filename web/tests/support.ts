import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { deflateSync } from "node:zlib";
import { type Locator, type Page, test as base, expect } from "@playwright/test";
import { SCENARIOS } from "../build/examples.ts";

export const SMALL = `# A comment to keep
platform: roblox
duration: 2m
users: {concurrent: 100}   # and another
servers: {capacity: 10}
workloads:
  save: {per: user, every: 60s, call: SetAsync}
thresholds:
  - drop_rate < 0.1%
`;

/** Its servers write one key far more often than the key allows. */
export const FAILING = SMALL.replace("per: user, every: 60s,", "per: server, every: 2s, key: world, size: 40KB,");

export function link(text: string, name = "shared.yaml"): string {
  return `/#scenario=${deflateSync(JSON.stringify({ name, text, files: [] })).toString("base64url")}`;
}

/** What the quotasim program prints with `--json`. */
export function nativeJson(command: string, file: string, folder = SCENARIOS): string {
  const flags = [command, file, "--json", "--no-report"];
  return spawnSync(String(process.env.QUOTASIM), flags, { cwd: folder, encoding: "utf8", maxBuffer: Infinity }).stdout;
}

export class Planner {
  constructor(readonly page: Page) {}

  get editor(): Locator {
    return this.page.getByRole("textbox", { name: "The scenario's YAML" });
  }

  /** The report, once it is that of the scenario as it stands. */
  get report(): Locator {
    return this.page.locator(".report:not(.stale) iframe:only-child:not(.loading)").contentFrame().locator("body");
  }

  button(name: string): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  async open(text: string): Promise<void> {
    await this.page.goto(link(text));
    await expect(this.page.getByRole("heading", { name: "shared.yaml" })).toBeVisible();
  }

  async choose(tab: string): Promise<void> {
    await this.page.getByRole("tab", { name: new RegExp(`^${tab}`, "i") }).click();
  }

  async download(name: RegExp): Promise<string> {
    await this.button("Download").click();
    const item = this.page.locator("#downloads").getByRole("button", { name }).first();
    const [download] = await Promise.all([this.page.waitForEvent("download", { timeout: 0 }), item.click()]);
    return readFileSync(await download.path(), "utf8");
  }

  async drop(name: string, text: string): Promise<void> {
    const dataTransfer = await this.page.evaluateHandle(
      ({ name, text }) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text], name));
        return transfer;
      },
      { name, text },
    );
    await this.page.dispatchEvent("body", "dragenter", { dataTransfer });
    await this.page.dispatchEvent(".drop-zone", "drop", { dataTransfer });
  }
}

/** Every test also fails on an uncaught error, a breach of the security policy, or a request for another site. */
export const test = base.extend<{ planner: Planner }>({
  planner: async ({ page, baseURL }, use) => {
    const complaints: string[] = [];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
    page.on(
      "request",
      (request) =>
        request
          .url()
          .replace(/^blob:/, "")
          .startsWith(String(baseURL)) || complaints.push(request.url()),
    );
    await use(new Planner(page));
    expect(complaints).toEqual([]);
  },
});
