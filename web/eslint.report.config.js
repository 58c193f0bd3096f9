// For the script of the report crate's pages, and the probe that tests it.
import js from "@eslint/js";
import { defineConfig } from "eslint/config";

export default defineConfig(js.configs.recommended, {
  languageOptions: { sourceType: "script" },
  // The files share one scope, in which the type checker finds the names that are not defined.
  rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local", argsIgnorePattern: "^_$" }] },
});
