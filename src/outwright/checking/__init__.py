"""Checking a text against an outline."""

from outwright.checking.checker import check
from outwright.checking.judge import Judgement, Verdict, default_nli
from outwright.checking.parts import judge_parts
from outwright.checking.report import PointResult, Report, Scores

__all__ = ["Judgement", "PointResult", "Report", "Scores", "Verdict", "check", "default_nli", "judge_parts"]
