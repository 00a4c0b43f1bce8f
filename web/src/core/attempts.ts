import { api } from "./api";

/** crypto.randomUUID is missing where the dashboard is reached by plain HTTP. */
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Requests that start missions. The same one sent again keeps its Idempotency-Key, so a lost reply
 * never makes two missions; a changed one gets a new key. */
export class Attempts {
  private request = "";
  private key = "";

  post<T>(route: string, body: object): Promise<T> {
    const request = JSON.stringify([route, body]);

    if (request !== this.request) [this.request, this.key] = [request, newKey()];
    return api.post<T>(route, body, { "Idempotency-Key": this.key });
  }

  /** From now on, even the same request is a new one. */
  settle(): void {
    this.request = "";
  }
}
