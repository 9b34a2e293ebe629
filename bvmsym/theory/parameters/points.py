"""A problem's symbols, and values for them."""

import random
from collections.abc import Mapping, Sequence

import sympy

from bvmsym.errors import InputError, TooLargeError
from bvmsym.inputs import caps
from bvmsym.inputs.table import Table, exact_scalar
from bvmsym.theory.parameters.collisions import check_symbols

Values = dict[sympy.Symbol, sympy.Expr]


def symbols_of(tables: Sequence[Table]) -> tuple[tuple[sympy.Symbol, ...], Values]:
    """The parameters, in order of name, and for any that was also typed as text, the symbol that it means."""
    for table in tables:
        check_symbols(table)
    found = {symbol for table in tables for value in table.expressions for symbol in value.free_symbols}
    by_name: dict[str, sympy.Symbol] = {}
    for symbol in sorted(found, key=lambda symbol: (symbol.name, symbol == sympy.Symbol(symbol.name))):
        if by_name.setdefault(symbol.name, symbol) != symbol and symbol != sympy.Symbol(symbol.name):
            raise InputError(f"Two different symbols are named {symbol.name}. Create it once, and use it throughout.")
    if len(by_name) > caps.PARAMETERS:
        raise TooLargeError(f"There are {len(by_name)} symbols, and the limit is {caps.PARAMETERS}.")
    return tuple(by_name.values()), {symbol: by_name[symbol.name] for symbol in found - set(by_name.values())}


def read_point(values: object, parameters: tuple[sympy.Symbol, ...]) -> Values:
    """A number for each parameter. Keys may be symbols or their names."""
    if not isinstance(values, Mapping):
        raise InputError(f"The point is {values!r}, but must give each symbol a value, as {{a: 2}} does.")
    given = {getattr(key, "name", key): value for key, value in values.items()}
    for name in sorted(map(str, given.keys() - {symbol.name for symbol in parameters})):
        raise InputError(
            f"{name} is not one of the problem's symbols ({', '.join(map(str, parameters)) or 'it has none'})."
        )
    point = {}
    for symbol in parameters:
        if symbol.name not in given:
            raise InputError(
                f"The symbol {symbol} has no value. Give one for each of {', '.join(map(str, parameters))}."
            )
        point[symbol] = exact_scalar(given[symbol.name], symbol.name)
        if not point[symbol].is_number or not _suits(symbol, point[symbol]):
            raise InputError(f"{symbol} = {point[symbol]} is not a number that meets that symbol's assumptions.")
    return point


def _suits(symbol: sympy.Symbol, value: sympy.Expr) -> bool:
    return all(getattr(value, f"is_{fact}") in (holds, None) for fact, holds in symbol.assumptions0.items())


def generic_point(parameters: tuple[sympy.Symbol, ...]) -> Values:
    """Values that meet the symbols' assumptions, and are unlikely to lie on a tie."""
    rng = random.Random(0)
    return {symbol: _generic(symbol, rng) for symbol in parameters}


def _generic(symbol: sympy.Symbol, rng: random.Random) -> sympy.Expr:
    whole = 2 * rng.randint(500, 5000)
    for value in (
        sympy.Rational(whole, 1009),
        sympy.Integer(whole),
        sympy.Integer(whole + 1),
        sympy.nextprime(whole),
        0,
    ):
        for signed in map(sympy.S, (value, -value)):
            if _suits(symbol, signed):
                return signed
    raise InputError(f"No value was found that meets the assumptions on {symbol}. Give one with at=...")
