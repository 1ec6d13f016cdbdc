// The interface of the WebAssembly build, which `src/lib.rs` and `src/host.rs` implement.

/** Where Drover runs. */
export interface HostOptions {
  /** `static`, `serve`, or `dashboard` for a page of Rancher's, where the plugin or the browser extension put it. */
  home: string;
  /** The route to show first, such as `/add/agents`. */
  route: string;
  /** Asks the host to record a route in its history, as a new entry or in place of the current one. It answers with `show`. */
  navigate(route: string, replace: boolean): void;
}

export class Mounted {
  show(route: string): void;
  /** What the user should know before `unmount`, as sentences; empty if there is nothing. */
  warning(): string;
  unmount(): void;
}

export function mount(element: HTMLElement, options: HostOptions): Mounted;

export default function init(source?: { module_or_path: BufferSource | Response | URL | string }): Promise<unknown>;
