// Unit tests run without a browser, and the API's client takes its address from the page.
import { vi } from "vitest";

vi.stubGlobal("document", { baseURI: "http://localhost/" });
