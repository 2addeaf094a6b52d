"""Gives the model's values their views, each of which is imported when it is first used."""

from rmlang.model.display import views
lazy from rmlang.views.automata import diagrams, source
lazy from rmlang.views.results import comparison, curves, report
lazy from rmlang.views.worlds import svg


def install_views() -> None:
    views["world_svg"] = lambda mdp: svg.world_svg(mdp)
    views["machine_svg"] = lambda machine: diagrams.machine_svg(machine)
    views["machine_source"] = lambda machine: source.machine_source(machine)
    views["dfa_svg"] = lambda dfa: diagrams.dfa_svg(dfa)
    views["results_text"] = lambda results: comparison.comparison_text(results)
    views["results_html"] = lambda results: report.notebook_html(results)
    views["results_figure"] = lambda results: curves.curves_figure(results)
