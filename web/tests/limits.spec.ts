// Input from somebody else, and work that is too large.

import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { SMALL, link, test } from "./support.ts";

test("markup in a link stays text", async ({ planner, page }) => {
  const markup = "</script><b id=made>bold</b>";
  await page.goto(link(`name: "${markup}"\n${SMALL.replace("save:", `"${markup}":`)}`, "a/b.exe"));
  await expect(planner.report.getByRole("heading", { level: 1 })).toHaveText(markup);
  await expect(page.locator("summary")).toContainText(markup);
  await expect(page.getByRole("heading", { name: "a_b.exe.yaml" })).toBeVisible();
  await expect(page.locator("#made")).toHaveCount(0);
  await expect(planner.report.locator("#made")).toHaveCount(0);
  expect(await planner.report.evaluate(() => origin)).toBe("null");
});

test("the policy allows no inline script but the report's own", async ({ page }) => {
  await page.goto("/");
  const hasRun = await page.evaluate(() => {
    document.head.append(Object.assign(document.createElement("script"), { text: "document.title = 'ran'" }));
    return document.title === "ran";
  });
  expect(hasRun).toBe(false);
});

test("a link that is cut short or too large gives a message and a working page", async ({ planner, page }) => {
  for (const url of [link(SMALL).slice(0, -20), link("#".repeat(9 << 20))]) {
    await page.goto(url);
    await expect(page.getByText("This link is cut short")).toBeVisible();
    await expect(planner.report).toContainText("my-game");
    await planner.button("Dismiss").click();
  }
});

test("a heavy scenario waits to be started, shows progress, and can be cancelled", async ({ planner, page }) => {
  await planner.open(SMALL.replace("duration: 2m", "duration: 7d").replace("100}", "50000}"));
  await expect(page.getByText("This scenario is large")).toBeVisible();
  await page.reload();
  await planner.button("Start").click();
  await expect(page.getByRole("progressbar")).not.toHaveJSProperty("value", 0);
  await planner.button("Cancel").click();
  await expect(planner.button("Start again")).toBeVisible();
  await page.getByLabel("How long to simulate").fill("10s");
  await expect(planner.report).toContainText("10s simulated");
});

test("a scenario with too many workloads gives an error and a form of bounded size", async ({ planner, page }) => {
  const workloads = Array.from({ length: 5000 }, (_, index) => `  w${String(index)}: {}\n`).join("");
  await planner.open(SMALL.replace("workloads:\n", `workloads:\n${workloads}`));
  await expect(page.getByRole("alert")).toBeVisible();
  await expect(page.locator("summary")).toHaveCount(100);
});

test("running out of memory gives a message and leaves the editor working", async ({ planner, page }) => {
  await planner.open(SMALL.replace("100}", "50000000}"));
  await planner.button("Start").click();
  await expect(page.getByRole("alert")).toContainText("ran out of memory");
  await page.getByLabel("How many players at the peak?").fill("100");
  await expect(planner.report).toContainText("PASS");
});

test("a scenario with scripts is told to use the program", async ({ planner, page }) => {
  await planner.open(`${SMALL}name: Scripted\ngame: default.project.json\n`);
  await expect(page.getByRole("alert")).toContainText("scripts do not run in a browser");
});

test("the whole site is under 3 MB compressed", () => {
  const files = readdirSync("dist", { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const sizes = files.map((file) => gzipSync(readFileSync(join(file.parentPath, file.name))).length);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(3_000_000);
});
