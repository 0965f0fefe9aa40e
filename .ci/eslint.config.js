import js from "@eslint/js";

// The type checker knows the names of the browser and of Node.
export default [js.configs.recommended, { rules: { "no-undef": "off" } }];
