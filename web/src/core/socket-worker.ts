import { Hub } from "./hub";

const hub = new Hub();

self.addEventListener("connect", (event) => hub.attach((event as MessageEvent).ports[0]!));
