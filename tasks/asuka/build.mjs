// Builds the workspace with the pinned Vite, and writes the files as JSON to descriptor 3.
import fs from "node:fs";
import { createRequire } from "node:module";
import { build } from "vite";

const require = createRequire(import.meta.url);
// The workspace has no node_modules, so React comes from beside this file.
const pinned = {
  name: "pinned-react",
  enforce: "pre",
  resolveId: (id) => (/^react(-dom)?(\/|$)/.test(id) ? require.resolve(id) : null),
};

try {
  const { output } = await build({
    configFile: false,
    logLevel: "silent",
    cacheDir: "/tmp/vite",
    publicDir: false,
    plugins: [pinned],
    css: { postcss: {} },
    oxc: { jsx: { runtime: "automatic" } },
    build: {
      write: false,
      minify: false,
      reportCompressedSize: false,
      rolldownOptions: { input: fs.readdirSync(".").filter((name) => name.endsWith(".html")) },
    },
  });
  const encoded = (file) => Buffer.from(file.code ?? file.source).toString("base64");
  fs.writeFileSync(3, JSON.stringify(Object.fromEntries(output.map((file) => [file.fileName, encoded(file)]))));
} catch (error) {
  console.error(error.message.replace(/\x1b\[[\d;]*m/g, "").replace(/^\s+at .*\n?/gm, "").replace(/ in \d+ms/, ""));
  process.exitCode = 1;
}
