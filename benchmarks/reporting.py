def report(what: str, value: float, most: float, unit: str) -> bool:
    """Prints a figure beside its limit, and returns whether it is within it."""
    print(f"{what:52} {value:8.3f} {unit:4} at most {most:g} {'' if value <= most else 'MISSED'}")
    return value <= most
