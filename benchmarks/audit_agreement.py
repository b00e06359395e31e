"""Whether the import graph of Django agrees with grimp's, and its complexities with radon's."""

import ast
import sys

import grimp
import rustworkx
from radon.visitors import ComplexityVisitor

from benchmarks.audit import django
from benchmarks.measure import report
from wakeline.api.audit import audit
from wakeline.code.languages.read import read_facts


def _imports(package):
    sys.path.insert(0, str(package.parent))
    graph = grimp.build_graph("django", cache_dir=None)
    theirs = {(one, other) for one in graph.modules for other in graph.find_modules_directly_imported_by(one)}
    result = audit(package, select="cyclic_dependency", include_tests=True, cache=False, jobs=None)
    python = [module for module in result.modules if module.language == "python"]
    ours = {(module.name, target) for module in python for target in module.imports}
    report(
        "imports: shared, only ours, only grimp's",
        (len(ours & theirs), len(ours - theirs), len(theirs - ours)),
    )
    cycles = [set(cycle.modules) for cycle in result.cycles]
    # A load-time cycle within a deferred one is a finding of its own, which grimp cannot tell.
    outermost = {frozenset(one) for one in cycles if not any(one < other for other in cycles)}
    components = _components(theirs)
    report("cycles: shared, ours, grimp's", (len(outermost & components), len(outermost), len(components)))


def _components(edges):
    graph = rustworkx.PyDiGraph()
    index = {name: graph.add_node(name) for name in {name for edge in edges for name in edge}}
    graph.add_edges_from_no_data([(index[one], index[other]) for one, other in edges])
    found = rustworkx.strongly_connected_components(graph)
    return {frozenset(graph[node] for node in nodes) for nodes in found if len(nodes) > 1}


def _complexities(package):
    same, with_assert, other = 0, 0, 0
    for path in package.rglob("*.py"):
        source = path.read_bytes()
        ours = {function.line: function.cyclomatic for function in read_facts(source, "py").functions}
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                theirs = ComplexityVisitor.from_ast(node, no_assert=True).functions[0].complexity
                if ours.get(node.lineno) == theirs:
                    same += 1
                elif any(isinstance(inner, ast.Assert) for inner in ast.walk(node)):
                    with_assert += 1
                else:
                    other += 1
    report("complexity: as radon, differs by assert, otherwise", (same, with_assert, other))


def main():
    if (package := django()) is None:
        report("audit agreement", "skipped: Django did not install")
        return
    _imports(package)
    _complexities(package)


if __name__ == "__main__":
    main()
