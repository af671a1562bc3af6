// Mount the dashboard.
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { cache } from "./api/cache";
import { App } from "./shell/App";
import { startTheme } from "./shell/theme";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/frame.css";
import "./styles/tables.css";
import "./styles/run.css";
import "./styles/charts.css";
import "./styles/cases.css";
import "./styles/findings.css";
import "./styles/layers.css";

startTheme();
const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <QueryClientProvider client={cache}>
      <App />
    </QueryClientProvider>,
  );
}
