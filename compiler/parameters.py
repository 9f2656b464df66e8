"""The `parameters` section, and the values that a call sets."""

from collections.abc import Mapping
from fractions import Fraction

from uncertc.compiler.document import Node, quoted
from uncertc.compiler.names import unknown
from uncertc.compiler.numbers import Declared, Numbers, lower_number
from uncertc.compiler.ordering import dependency_order
from uncertc.compiler.problems import Problems
from uncertc.runtime.formulas import Number, brief, parameters_in
from uncertc.runtime.parameters import Binding, Parameter


def lower_parameters(root: Node, problems: Problems) -> Numbers:
    section = root.get("parameters") or Node({})
    parameters: dict[str, Parameter] = {}
    numbers = Numbers(section.value, Binding(parameters, (), {}))
    names = numbers.parameters
    definitions: dict[str, tuple[Number, Node]] = {}
    for name in names:
        with problems:
            node = section[name].get("value") or section[name]
            definitions[name] = lower_number(node, names, names, effort=numbers.effort), node
    needs = {name: parameters_in(definition) for name, (definition, _) in definitions.items()}
    order = [name for name in needs if not needs[name]]  # as declared: callers go by position
    with problems:
        order += filter(needs.get, dependency_order(needs, section.key, "parameters"))
    for name in order:
        if all(need in parameters for need in needs[name]):
            with problems:
                definition, node = definitions[name]
                numbers.effort.spend(definition, node)
                value, span = numbers.binding.value(definition, node.place()), None
                with problems:
                    span = _range(section[name].get("range"), name, value, names)
                about = section[name].text("about")
                parameters[name] = Parameter(name, value, definition, span, about, node.place())
                numbers.binding.values[name] = value
    return numbers


def _range(
    node: Node | None, name: str, value: Fraction, parameters: Declared
) -> tuple[Fraction, Fraction] | None:
    if node is None:
        return None
    ends = [lower_number(end, parameters, parameters) for end in node]
    if any(map(parameters_in, ends)):
        raise node.error("bad-number", "The ends of a range cannot depend on parameters.")
    low, high = (Binding({}, (), {}).value(end, node.place()) for end in ends)
    if low > high:
        raise node.error("out-of-range", "A range lists its lowest value first.")
    if not low <= value <= high:
        message = (
            f"{name} = {brief(value)} is outside its own range, {brief(low)} to {brief(high)}."
        )
        raise node.error("out-of-range", message)
    return low, high


def settable(node: Node, parameters: Mapping[str, Parameter]) -> Parameter:
    """The parameter that `node` names, if a call may set it or leave it free."""
    if node.value not in parameters:
        raise unknown(node, node.value, "a parameter of this model", parameters)
    parameter = parameters[node.value]
    if parameter.derived:
        inputs = ", ".join(parameters_in(parameter.definition))
        message = (
            f"{quoted(parameter.name)} is defined from {inputs}, and always follows from that."
        )
        raise node.error("derived-parameter", message)
    return parameter


def rebind(binding: Binding, values: Node) -> Binding:
    """`binding` with the parameters in `values` set, if the model is still valid then."""
    overrides, problems = {}, Problems()
    for name in values.value:
        with problems:
            settable(values.key(name), binding.parameters)
            overrides[name] = lower_number(values[name], Declared(), ())
    problems.stop_if_any()
    moved = binding.moved(overrides)
    moved.check(moved.bounds)
    return moved
