import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["**/*.generated.ts"] },
  js.configs.recommended,
  { files: ["tool-serve/assets/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["interop/*.js"], languageOptions: { globals: globals.node } },
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["**/*.ts"] })),
];
