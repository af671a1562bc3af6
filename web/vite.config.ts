// How the dashboard is bundled, and served while it is being worked on.
/// <reference types="vitest/config" />
import { defineConfig } from "vite";

export default defineConfig({
  // Relative addresses work under any path prefix.
  base: "./",
  build: {
    outDir: "../server/towerwatch_server/static",
    emptyOutDir: true,
    // One script on purpose. A test holds its compressed size.
    chunkSizeWarningLimit: 1000,
    // TanStack Query's "use client" lines are for server rendering, and each would be a warning.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  test: { setupFiles: "src/page.setup.ts" },
  server: {
    proxy: { "/api": { target: process.env.TOWERWATCH_SERVER ?? "http://127.0.0.1:8470" } },
  },
});
