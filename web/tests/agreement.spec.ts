// The browser gives the command line's results.

import { mkdirSync, writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { readExamples } from "../build/examples.ts";
import { FAILING, nativeJson, test } from "./support.ts";

for (const { name, title } of readExamples()) {
  test(`${name} gives the native JSON, byte for byte`, async ({ planner, page }) => {
    await page.goto("/");
    await page.getByRole("button", { name: /^Open/ }).click();
    await page.getByRole("list", { name: "Examples" }).getByText(title, { exact: true }).click();
    await expect(page.getByRole("heading", { name })).toBeVisible();
    await expect(page.getByRole("tabpanel")).toHaveAttribute("aria-busy", "false");
    if (await planner.button("Start").isVisible()) await planner.button("Start").click();
    expect(await planner.download(/\.json/)).toBe(nativeJson("run", name));
  });
}

for (const command of ["review", "plan", "advise", "sweep"]) {
  test(`${command} gives the native JSON, byte for byte`, async ({ planner }, { outputDir }) => {
    const text = `${FAILING}plan: {maximize: users.concurrent, between: [10, 200]}\nsweep: {users.concurrent: [10, 100]}\n`;
    mkdirSync(outputDir, { recursive: true });
    writeFileSync(`${outputDir}/shared.yaml`, text);
    await planner.open(text);
    await planner.choose(command);
    expect(await planner.download(/\.json/)).toBe(nativeJson(command, "shared.yaml", outputDir));
  });
}
