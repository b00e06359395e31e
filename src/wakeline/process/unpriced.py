"""A worker's last step: a scorecard with the counts that its prices and habits are made of."""

from wakeline.process.costing import UnpricedCard
from wakeline.process.habits.observations import observe
from wakeline.process.projects import folder_marks
from wakeline.process.readers.registry import instruction_file
from wakeline.process.scorecard import Scorecard
from wakeline.process.scoring import Assessment


def unpriced_card(assessment: Assessment) -> UnpricedCard:
    bills, run = assessment.bills, assessment.trajectory
    spans = (bills.by_agent[agent.id] for agent in run.agents[1:])
    return UnpricedCard(
        **{name: getattr(assessment.card, name) for name in Scorecard.__struct_fields__},
        bills=bills.all,
        logged_total=run.cost_usd,
        wastes=[
            bills.waste(
                case.finding.agent, (own := case.sighting.waste), own if case.sighting.pointless else ()
            )
            for case in assessment.cases
        ],
        subagent_bills=[(span.start, span.stop) for span in spans],
        observations=observe(assessment),
        instructions=instruction_file(run),
        folder=folder_marks(run.cwd),
    )
