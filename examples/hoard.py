"""Runs out of memory: keeps 256M, in pieces."""

hoard: list[bytes] = []
for piece in range(1, 17):
    hoard.append(b"x" * 2**24)
    print(f"holding {16 * piece}M", flush=True)
