import { defineConfig } from "vite";
import { examples } from "./build/examples.ts";
import { contentSecurityPolicy } from "./build/policy.ts";

export default defineConfig({
  // The site works in any folder of any host.
  base: "./",
  plugins: [examples(), contentSecurityPolicy()],
  worker: { format: "es" },
  build: { license: { fileName: "licences.txt" }, modulePreload: { polyfill: false } },
});
