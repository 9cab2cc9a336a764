"""A track's protocol: what is done to the training rows, and to the estimator, before the fit."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from app.formats.field_types import AnyCase
from app.formats.validation import Strict


class ProtocolSettings(Strict):
    max_train_rows: int | None = Field(
        None, ge=2, le=10**9, description="The most training rows, drawn for each trial. Empty: all."
    )
    scaling: Annotated[Literal["entry", "on", "off"], AnyCase] = Field(
        "entry", description="Whether features and target are standardised: as the entry asks, on or off."
    )
    tuning: Annotated[Literal["none", "halving", "grid"], AnyCase] = Field(
        "none",
        description="The search over an entry's hyper_params: SRBench's halving of 2021 or grid of 2025.",
    )

    @field_validator("scaling", mode="before")
    @classmethod
    def _yes_or_no(cls, scaling: Any) -> Any:
        """Most YAML writers take on and off for true and false."""
        spelt = {"true": "on", "yes": "on", "false": "off", "no": "off"}
        return spelt.get(str(scaling).strip().lower(), scaling)
