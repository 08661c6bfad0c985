"""Unknown functions, derivatives and optimisers."""

import sympy

from derive.terms import length, shapes
from derive.terms.nodes import define

define("call", shapes.first)  # (f, arguments): the symbol f has the shape of the value
define("subs", shapes.substitution, binds="first")  # (body, x, value): the body at x = value

# Each is (f, x), and is still a function of x. Of a gradient's two, one is a scalar.
define("gradient", shapes.gradient, role="derivative")
define("jacobian", lambda f, x: (length(f), length(x)), role="derivative")  # a row for each output
define("hessian", shapes.hessian, role="derivative")
define("differential", shapes.first, role="derivative")  # df as x moves by dx; (x, x) is dx, a free value

# Several unknowns, or a value for each. It is a list, and has no value of its own.
define("tuple", shapes.scalar, role="list", classes=(sympy.Tuple, None))
define("argmin", shapes.optimiser, binds="all", role="optimiser")  # (f, x, constraints...)
define("argmax", shapes.optimiser, binds="all", role="optimiser")
