"""Reading runs from the view `run_results`, whose columns JSON and CSV share."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Select, column, select, table

from lab_server.sweep.request import AnyCase, OperationName, Optimize, Text

Id = Annotated[int, Field(ge=0, lt=2**63)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Name = Annotated[Text, AnyCase]


class RunResult(BaseModel):
    """Energy, time and cycles are means for one operation. What does not apply is null."""

    run_id: int
    job_id: int
    job_name: str
    source: Literal["measured", "simulated", "imported"]
    bench: str
    mote: str
    mote_id: str
    wiring: str
    cipher: str | None
    cipher_variant: str | None
    mode: str
    mode_variant: str
    operation: str
    message_bytes: int | None
    header_bytes: int | None
    nonce_bytes: int | None
    tag_bytes: int | None
    sent_bytes: int | None = Field(description="Ciphertext and tag.")
    optimize: str
    supply_v: float
    mote_v: float = Field(description="What reaches the working mote; `energy_uj` holds here.")
    shunt_ohms: float = Field(description="The meter's shunt and the leads.")
    clock_hz: int
    energy_uj: float = Field(description="Above idle: asleep, with radio and LEDs off.")
    energy_u95_uj: float = Field(description="The half-width of the 95% interval.")
    energy_sd_uj: float = Field(description="The standard deviation of the repeats.")
    energy_uncorrected_uj: float = Field(description="With the shunt's drop left in.")
    gross_energy_uj: float = Field(description="With idle left in.")
    time_ms: float
    cycles: float
    cipher_calls: int | None
    throughput_kbps: float | None
    idle_ma: float
    active_ma: float
    iterations: int
    repeats: int
    rom_bytes: int
    ram_bytes: int
    stack_bytes: int
    compiler: str
    firmware_sha256: str
    warnings: list[str]
    measured_at: datetime


RUN_RESULTS = table("run_results", *map(column, RunResult.model_fields))


class RunFilter(BaseModel):
    """Each may be given several times, and then any of its values matches."""

    # A misspelt filter that was ignored would put the wrong rows in a paper.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    job: list[Id] = []
    source: list[Annotated[Literal["measured", "simulated", "imported"], AnyCase]] = []
    bench: list[Text] = []
    mote: list[Name] = []
    mote_id: list[Text] = []
    wiring: list[Name] = []
    cipher: list[Name] = []
    cipher_variant: list[Name] = []
    mode: list[Name] = []
    mode_variant: list[Name] = []
    operation: list[Annotated[OperationName, AnyCase]] = []
    message_bytes: list[Count] = []
    header_bytes: list[Count] = []
    nonce_bytes: list[Count] = []
    tag_bytes: list[Count] = []
    optimize: list[Annotated[Optimize, AnyCase]] = []
    supply_v: list[float] = []
    clock_hz: list[Count] = []

    def query(self) -> Select[Any]:
        query = select(RUN_RESULTS).order_by(RUN_RESULTS.c.run_id)
        for name in RunFilter.model_fields:
            if values := getattr(self, name):
                query = query.where(RUN_RESULTS.c["job_id" if name == "job" else name].in_(values))
        return query
