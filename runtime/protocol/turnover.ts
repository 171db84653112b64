/**
 * A map whose entries come and go quickly. A plain `Map` links each table that it discards to the next, and once one of
 * them is old, they keep all that passed through them alive until a full collection. A copy now and then cuts the chain.
 */
export class Turnover<K, V extends object> {
  private map = new Map<K, V>();
  private removals = 0;

  get size(): number {
    return this.map.size;
  }

  get(key: K): V | undefined {
    return this.map.get(key);
  }

  set(key: K, value: V): void {
    this.map.set(key, value);
  }

  /** Removes the entry, and gives its value. */
  take(key: K): V | undefined {
    const value = this.map.get(key);
    if (!value) return undefined;
    this.map.delete(key);
    if (++this.removals > 64 + 8 * this.size) [this.map, this.removals] = [new Map(this.map), 0];
    return value;
  }

  keys(): K[] {
    return [...this.map.keys()];
  }

  values(): V[] {
    return [...this.map.values()];
  }
}
