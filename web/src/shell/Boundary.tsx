// Show a fault in the dashboard itself, where React would leave a blank page.
import { Component, type ReactNode } from "react";
import { Empty } from "../ui/states";

export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override render() {
    if (!this.state.error) return this.props.children;
    return (
      <Empty title="This page could not be drawn">
        <p>Your runs are not affected. If reloading does not help, report this message:</p>
        <pre>{this.state.error.message}</pre>
        <button onClick={() => location.reload()}>Reload</button>
      </Empty>
    );
  }
}
