// Reloads, links, dropped files and downloads.

import { expect } from "@playwright/test";
import { Planner, SMALL, link, test } from "./support.ts";

const CURVE = "time,users\n0,10\n60,40\n120,20\n";

test("a dropped curve survives a reload and travels in a link", async ({ planner, page, browser }) => {
  await planner.open(SMALL.replace("{concurrent: 100}", "{session: 1m}"));
  await planner.drop("players.csv", CURVE);
  await planner.button("Use as the curve of users").click();
  const result = await planner.download(/\.json/);
  expect(await planner.download(/timeseries/)).toMatch(/,40,/);
  await page.reload();
  expect(await planner.download(/\.json/)).toBe(result);

  await planner.button("Share").click();
  await expect(page.getByLabel("Link")).not.toHaveValue("");
  const other = new Planner(await browser.newPage());
  await other.page.goto(await page.getByLabel("Link").inputValue());
  expect(await other.download(/\.json/)).toBe(result);
  await other.page.close();
});

test("a curve whose peak the run never reaches gives a warning beside the result", async ({ planner, page }) => {
  await planner.open(SMALL);
  await planner.drop("players.csv", "time,users\n0,10\n7200,900\n");
  await planner.button("Use as the curve of users").click();
  await expect(page.getByRole("tabpanel").getByRole("list", { name: "warnings" })).toContainText("peak");
});

test("a dropped scenario asks for its log, and reads all of a long one", async ({ planner, page }) => {
  await page.goto("/");
  await expect(planner.report).toBeVisible();
  await planner.drop("day.yaml", "platform: roblox\nduration: 20h\nservers: {count: 1}\nreplay: logs/calls.csv\n");
  await expect(page.getByRole("alert")).toContainText("drop the file on this page");
  const rows = Array.from({ length: 60_000 }, (_, second) => `${String(second)},GetAsync,one,key-${String(second)}\n`);
  await planner.drop("calls.csv", `time,call,server,key\n${rows.join("")}`);
  await expect(planner.report).toContainText("60,000 requests");
});

test("a variant shows the answers of what it extends, and holds only those that change", async ({ planner, page }) => {
  await planner.open("extends: base.yaml\n");
  await planner.drop("base.yaml", SMALL);
  await expect(page.getByLabel("How many fit on a server?")).toHaveValue("10");
  await page.getByLabel("How many players at the peak?").fill("250");
  await expect(planner.editor).toContainText("250");
  expect(await planner.download(/^Scenario/)).toBe("extends: base.yaml\n\nusers: {concurrent: 250}\n");
});

test("the downloaded report is the command line's page", async ({ planner }) => {
  await planner.open(SMALL);
  const html = await planner.download(/^Report/);
  expect(html).toContain("<title>shared · quotasim run</title>");
  expect(html).not.toContain("postMessage");
});

test("neither a link nor a second tab replaces saved work", async ({ planner, page, context }) => {
  await page.goto("/");
  await page.getByLabel("How many players at the peak?").fill("111");
  await expect(planner.editor).toContainText("111");
  const second = new Planner(await context.newPage());
  await second.page.goto("/");
  await second.page.getByLabel("How many players at the peak?").fill("222");
  await expect(second.editor).toContainText("222");
  await page.getByLabel("How many players at the peak?").fill("333");
  await expect(planner.editor).toContainText("333");
  await second.page.reload();
  await expect(second.editor).toContainText("222");

  await page.goto(link(SMALL));
  await expect(planner.editor).toContainText("A comment to keep");
  await page.getByRole("button", { name: /^Open/ }).click();
  const saved = page.getByRole("list", { name: "Saved in this browser" }).getByText("my-game.yaml");
  await expect(saved).toHaveCount(2);
  await saved.first().click();
  await expect(planner.editor).toContainText("333");
});
