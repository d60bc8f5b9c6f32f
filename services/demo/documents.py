"""The site's content. All of it is made up, and edits last until the demo stops."""

from dataclasses import dataclass

from ..client import Resource


@dataclass(frozen=True)
class Attachment:
    name: str
    content: bytes


@dataclass(frozen=True)
class Document:
    """`label` is what the demo seeds and displays. Decisions use the label that Kenward stores."""

    id: str
    title: str
    label: str
    text: str
    editable: bool = False
    attachment: Attachment | None = None

    @property
    def resource(self) -> Resource:
        return Resource("document", self.id)


DOCUMENTS = (
    Document(
        "handbook",
        "Visitor handbook",
        "public",
        "Reception is open from eight to six on weekdays. Sign in at the desk, and wear your badge where it "
        "can be seen.\n\nThe guest network needs no password. Meeting rooms are on the second floor.",
    ),
    Document(
        "roadmap",
        "Product roadmap",
        "internal",
        "This quarter we finish the billing migration and retire the old reporting service.\n\nNext quarter "
        "brings offline editing, and a second region for customers who need their data kept in Europe.",
    ),
    Document(
        "forecast",
        "Revenue forecast",
        "confidential:finance",
        "Revenue should close the year 12% above plan, carried by renewals in the largest accounts.\n\nThe "
        "main risk is hosting cost, which has grown faster than usage for two quarters.",
        editable=True,
    ),
    Document(
        "salaries",
        "Salary review",
        "confidential:people",
        "The review raises every band by 3.5%, and engineering's two lowest by 5%.\n\nManagers hear on the "
        "first of the month, and staff a week later.",
    ),
    Document(
        "acquisition",
        "Acquisition plan",
        "secret:finance",
        "The board has approved an offer of up to 48 million for our largest supplier.\n\nDue diligence ends "
        "in six weeks. Until the announcement, nothing about it leaves this page.",
    ),
)
