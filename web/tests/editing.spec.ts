// The form and the editor.

import { expect } from "@playwright/test";
import { contextAt } from "../src/editor/context.ts";
import { FAILING, SMALL, test } from "./support.ts";

test("each kind of product starts with a result, which follows an answer", async ({ planner, page }) => {
  await page.goto("/");
  await expect(planner.report).toContainText("PASS");
  for (const [starter, question, answer] of [
    ["Roblox game", "How many players at the peak?", "15,000"],
    ["Nest integration", "Time between calls", "2s"],
    ["Another API", "How many copies of worker run?", "40"],
  ] as const) {
    await planner.button(starter).click();
    await expect(planner.button(starter)).toHaveAttribute("aria-pressed", "true");
    await expect(planner.report.locator(".verdict")).toContainText("PASS");
    await page.locator("summary").first().click();
    await page.getByLabel(question).fill(answer);
    await expect(planner.report.locator(".verdict")).toContainText("FAIL");
  }
});

test("the form and the editor keep each other's work", async ({ planner, page }) => {
  await planner.open(SMALL);
  await page.getByLabel("How many players at the peak?").fill("250");
  await expect(planner.editor).toContainText("concurrent: 250");
  await planner.editor.getByText("duration").click();
  await page.keyboard.press("End");
  await page.keyboard.type(" 30s # typed");
  await expect(page.getByLabel("How long to simulate")).toHaveValue("2m 30s");
  await planner.button("+ Publish an update").click();
  await expect(planner.editor).toContainText("restart");
  const edited = SMALL.replace("100}", "250}").replace("2m", "2m 30s # typed");
  expect(await planner.download(/^Scenario/)).toBe(`${edited}\nevents:\n  update: {at: 75s, restart: 100%}\n`);
});

test("a game can change its save library, or do without one", async ({ planner, page }) => {
  await page.goto("/");
  for (const [choice, workload, absent] of [
    ["Lapis", "Lapis/load", "ProfileStore/load"],
    ["Only my own calls, below", "final-save", "Lapis/load"],
    ["DataStore2", "DataStore2/", "final-save"],
  ] as const) {
    await page.getByLabel("How does the game save?").selectOption({ label: choice });
    await expect(planner.report.getByRole("cell", { name: workload }).first()).toBeAttached();
    await expect(planner.report.getByRole("cell", { name: absent, exact: true })).toHaveCount(0);
  }
});

test("an error is shown at its word, after text of any script, and beside its question", async ({ planner, page }) => {
  await planner.open(SMALL.replace("A comment", "Un café 🎮").replace("capacity: 10", "capacity: lots"));
  await expect(planner.editor.locator(".cm-lintRange-error")).toHaveText("lots");
  await expect(page.getByLabel("How many fit on a server?")).toHaveAttribute("aria-invalid", "true");
  await page.getByLabel("How many fit on a server?").fill("20");
  await expect(planner.report).toContainText("PASS");
});

test("the editor completes fields and the platform's calls", async ({ planner, page }) => {
  await planner.open(SMALL);
  await expect(planner.report).toBeVisible();
  await planner.editor.getByText("SetAsync").click();
  await page.keyboard.press("End");
  await page.keyboard.type("\nread: {cal");
  await page.getByRole("option", { name: "call", exact: true }).click();
  await page.keyboard.type("GetSor");
  await page.locator(".cm-tooltip-autocomplete").getByText("GetSortedAsync").first().click();
  await expect(planner.editor).toContainText("read: {call: GetSortedAsync}");
});

test("a position in unfinished YAML has its path", () => {
  for (const [text, path, isKey, typed] of [
    ["a: 1\ndur", "", true, "dur"],
    ["a:\n  b:\n    c: 1\n  ", "a", true, ""],
    ["a:\n  b: {c: [1, 2], d: x y", "a.b.d", false, "x y"],
    ['a: {b: "x, {y}", ', "a", true, ""],
    ["a:\n- b: 1\n- c: 2\n  d: ", "a.1.d", false, ""],
    ["a:\n  - x < 1 # note: [\nb: ", "b", false, ""],
  ] as const) {
    const context = contextAt(text, text.length);
    expect([context?.path.join("."), context?.isKey, context?.typed], text).toEqual([path, isKey, typed]);
  }
  expect(contextAt("a: 1 # no", 9)).toBeNull();
});

test("a proposal is applied with one click, passes, and can be undone", async ({ planner }) => {
  await planner.open(FAILING);
  await planner.button("Advise").click();
  await planner.report.getByRole("button", { name: "Apply and run" }).first().click();
  await expect(planner.report.locator(".verdict .badge")).toContainText("PASS");
  await expect(planner.editor).toContainText("# and another");
  await planner.button("Undo").click();
  expect(await planner.download(/^Scenario/)).toBe(FAILING);
});

test("a scenario without a plan is offered one", async ({ planner }) => {
  await planner.open(FAILING);
  await planner.choose("plan");
  await planner.button("Apply and plan").click();
  await expect(planner.report).toContainText("quotasim plan");
});

test("the limits are those at the scenario's peak, or those of any platform", async ({ planner, page }) => {
  await planner.open(SMALL);
  await planner.choose("limits");
  await expect(planner.report).toContainText("with 100 players and 10 on a server");
  await page.getByLabel("Limits of").selectOption("nest-sandbox");
  await expect(planner.report).toContainText("Limits of nest-sandbox");
});

test("a phone shows one pane at a time, and the keyboard reaches them", async ({ planner, page }) => {
  await page.setViewportSize({ width: 360, height: 700 });
  await page.goto("/");
  await expect(planner.editor).toBeHidden();
  await planner.button("YAML").press("Enter");
  await planner.editor.press("Tab");
  await expect(page.locator(".editor")).not.toBeFocused();
  await page.getByRole("button", { name: /^Result/ }).press("Enter");
  await expect(planner.report).toContainText("PASS");
  await page.getByRole("tab", { selected: true }).press("ArrowRight");
  await expect(page.getByRole("tab", { name: "Review" })).toBeFocused();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});
