import type { Tab } from "../state/result.ts";

export const TABS: Record<Tab, { title: string; question: string; doing: string }> = {
  run: { title: "Run", question: "Does it fit?", doing: "Simulating" },
  review: { title: "Review", question: "All on a page", doing: "Reviewing" },
  plan: { title: "Plan", question: "How much fits?", doing: "Planning" },
  advise: { title: "Advise", question: "What to change?", doing: "Trying changes" },
  sweep: { title: "Sweep", question: "What if?", doing: "Sweeping" },
  limits: { title: "Limits", question: "What is allowed?", doing: "Reading the limits" },
};
