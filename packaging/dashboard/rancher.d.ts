// The parts of Rancher's dashboard that the plugin uses. They are the same from 2.10 to 2.15.

interface Window {
  Vue: typeof import('vue');
}

declare namespace Rancher {
  interface Router {
    currentRoute: import('vue').Ref<{ name: string; query: Record<string, unknown> }>;
    push(to: object): void;
    /** Returns what removes the guard. */
    beforeEach(guard: (to: { path: string }, from: { path: string }) => boolean): () => void;
  }

  /** A provisioning or a management cluster. */
  interface Cluster {
    type: string;
    id: string;
    status?: { clusterName?: string };
    currentRouter(): Router;
  }

  interface Plugin {
    metadata: object;
    /** From 2.11. */
    environment?: object;
    addRoute(parent: string, route: object): void;
    addProduct(product: { init(plugin: Plugin, store: unknown): void }): void;
    addAction(place: string, when: object, action: Action): void;
    addTab(place: string, when: object, tab: object): void;
    register(kind: string, id: string, value: unknown): void;
    DSL(store: unknown, product: string): { virtualType(type: object): void; basicType(names: string[]): void };
  }

  interface Action {
    label: string;
    icon: string;
    multiple: boolean;
    enabled(row: Cluster): boolean;
    invoke(options: unknown, rows: Cluster[]): void;
  }
}
