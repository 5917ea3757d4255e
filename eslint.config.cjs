const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["target/"] },
  js.configs.recommended,
  { ignores: ["web/"], languageOptions: { globals: globals.node } },
  // A script that drives Chromium hands it functions to run in the page.
  {
    files: ["web/**", "**/phone*/**", "**/phone*.mjs"],
    languageOptions: { globals: globals.browser },
  },
  { files: ["web/extension/**"], languageOptions: { globals: { chrome: "readonly" } } },
  { files: ["web/**"], rules: { eqeqeq: ["error", "smart"], "no-implicit-globals": "error" } },
  // These are joined in one scope, and tsc checks their names.
  {
    files: ["web/page/probe/**", "web/page/as-json.js"],
    rules: {
      "no-undef": "off",
      "no-implicit-globals": "off",
      "no-unused-vars": ["error", { vars: "local" }],
    },
    languageOptions: { sourceType: "script" },
  },
];
