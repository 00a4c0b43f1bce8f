"""The showcase's goal, and a script that plays its team."""

from .script import call, calls, say, steps, team

GOAL = (
    "Analyze the top 3 AI agent frameworks (CrewAI, AutoGen, LangGraph). For each, research their "
    "architecture, pricing, and developer experience. Then have our CTO write a Python code "
    "comparison showing how each framework defines a simple 2-agent team. Synthesize everything "
    "into a competitive_brief.md in our workspace."
)
REPORTS = {
    "researcher_a": "CrewAI organises agents by role.",
    "researcher_b": "AutoGen has agents converse.",
    "3": "The code is in comparison.py.",
}


def showcase(specialists):
    def write_brief(request):
        brief = "\n\n".join(["# Competitive brief", *request.results])
        return call("write_file", filename="competitive_brief.md", content=brief)

    return team(
        {
            "1": steps(
                call("issue_alpha_directive", directive="Compare the frameworks in a brief."),
                say("The brief is ready."),
            ),
            "2": steps(
                calls(
                    call("spawn_subagent", agent_id="researcher_a", message="Study CrewAI."),
                    call("spawn_subagent", agent_id="researcher_b", message="Study AutoGen."),
                    call("recruit_specialist", agent_id="3", task_description="Compare the code."),
                ),
                write_brief,
                say("Saved competitive_brief.md."),
            ),
            "3": steps(
                call("write_file", filename="comparison.py", content="team = []\n").after(
                    specialists
                ),
                say(REPORTS["3"]),
            ),
        },
        others=lambda request: say(REPORTS[request.agent_id]).after(specialists),
    )
