/** A member's place in a roster. */
export class Place<T> {
  next: Place<T> | undefined;

  constructor(
    readonly member: T,
    public previous: Place<T> | undefined,
    public roster: Roster<T> | undefined,
  ) {}

  /** Tells whether the member was still there. */
  leave(): boolean {
    const { roster, previous, next } = this;
    if (!roster) return false;
    if (previous) previous.next = next;
    if (next) next.previous = previous;
    else roster.last = previous;
    this.roster = this.previous = this.next = undefined;
    roster.size--;
    return true;
  }
}

/** A collection for members that come and go quickly. Unlike a `Set`, it hashes nothing and discards no tables. */
export class Roster<T> {
  size = 0;
  last: Place<T> | undefined;

  add(member: T): Place<T> {
    const place = new Place(member, this.last, this);
    if (this.last) this.last.next = place;
    this.last = place;
    this.size++;
    return place;
  }

  /** Visits the members that are there at the start, oldest first, but for those that leave before their turn. */
  forEach(visit: (member: T) => void): void {
    const places: Place<T>[] = [];
    for (let place = this.last; place; place = place.previous) places.push(place);
    for (const { member, roster } of places.reverse()) if (roster) visit(member);
  }

  map<R>(change: (member: T) => R): R[] {
    const results: R[] = [];
    this.forEach((member) => void results.push(change(member)));
    return results;
  }
}
