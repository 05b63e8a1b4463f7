import { defineConfig } from "vite";

export default defineConfig({
  // Relative, so that the page works under any path.
  base: "./",
  logLevel: "warn",
  build: {
    outDir: "../../dist/ui",
    emptyOutDir: true,
    assetsInlineLimit: 0,
    modulePreload: false,
    license: { fileName: "LICENSES.md" },
  },
});
