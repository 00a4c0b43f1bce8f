import js from "@eslint/js";
import typescript from "typescript-eslint";

const NO_HTML = "Text from agents, files and users stays text: build elements, never HTML.";

export default typescript.config(
  { ignores: ["dist*"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "smart"],
      "no-restricted-syntax": [
        "error",
        { selector: "JSXIdentifier[name='dangerouslySetInnerHTML']", message: NO_HTML },
        {
          selector: "Identifier[name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/]",
          message: NO_HTML,
        },
      ],
    },
  },
);
