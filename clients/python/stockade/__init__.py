"""A client of `stockade serve`. The reward functions are in `stockade.rewards`."""

from stockade.boxes import AsyncBox, Box
from stockade.client import Client
from stockade.replies import Case, File, Outcome, Report, Submission
from stockade.transport import Rejected, Unavailable, Unscored

__all__ = ["AsyncBox", "Box", "Case", "Client", "File", "Outcome", "Rejected", "Report", "Submission",
           "Unavailable", "Unscored"]
