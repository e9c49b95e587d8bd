"""What comes out of a finished job."""

import csv
import io
from statistics import fmean

import pytest
from sqlalchemy import inspect

from tests.support.benches import bench_file, image_for, virtual_bench
from tests.support.labs import Lab

COLUMNS = """
    run_id job_id job_name source bench mote mote_id wiring cipher cipher_variant mode mode_variant
    operation message_bytes header_bytes nonce_bytes tag_bytes sent_bytes optimize supply_v mote_v
    shunt_ohms clock_hz energy_uj energy_u95_uj energy_sd_uj energy_uncorrected_uj gross_energy_uj
    time_ms cycles cipher_calls throughput_kbps idle_ma active_ma iterations repeats rom_bytes
    ram_bytes stack_bytes compiler firmware_sha256 warnings measured_at
""".split()  # noqa: SIM905
NAME = '=1+1, Švenda "ü"\n50% \\input{x}'


@pytest.fixture(scope="module")
def lab(new_database):
    with Lab.serving(new_database()) as lab, virtual_bench("telosb") as virtual:
        lab.runs(
            virtual,
            bench_file(virtual, mote={"id": "@mote"}),
            name=NAME,
            modes=["ecb", "ocb2:fast"],
            operations=["setup", "encrypt", "decrypt"],
        )
        yield lab


def rows(lab, path, **query):
    return list(csv.DictReader(io.StringIO(lab.api.get(path, params=query).text, newline="")))


def test_json_csv_and_the_view_have_the_same_columns_and_numbers(lab):
    runs, lines = lab.get("/runs")["items"], rows(lab, "/runs.csv")
    in_view = [column["name"] for column in inspect(lab.engine).get_columns("run_results")]
    assert list(runs[0]) == list(lines[0]) == in_view
    assert in_view[: len(COLUMNS)] == COLUMNS
    assert [float(line["energy_uj"]) for line in lines] == [run["energy_uj"] for run in runs]
    assert {line["source"] for line in lines} == {"simulated"}
    assert lines[0]["measured_at"].endswith("Z")


def test_users_text_stays_text(lab):
    assert lab.get("/runs")["items"][0]["job_name"] == NAME
    line = rows(lab, "/runs.csv")[0]
    assert (line["job_name"], line["mote_id"]) == (f"'{NAME}", "'@mote")
    assert rows(lab, "/runs.csv", bench="'; DROP TABLE runs; --%s") == []


def test_what_does_not_apply_is_null(lab):
    sizes = ("message_bytes", "header_bytes", "nonce_bytes", "tag_bytes", "sent_bytes")
    found = {
        (run["mode"], run["operation"]): [run[name] for name in (*sizes, "cipher_calls")]
        for run in lab.get("/runs")["items"]
    }
    assert found["ecb", "encrypt"] == found["ocb2:fast", "setup"] == [None] * 5 + [1]
    assert found["ocb2:fast", "encrypt"] == found["ocb2:fast", "decrypt"] == [29, 8, 16, 4, 33, 5]


def test_filters_and_pages(lab):
    query = {"mode": "OCB2:fast", "operation": ["encrypt", "decrypt"], "supply_v": 3, "job": 1}
    first = lab.get("/runs", limit=1, **query)
    second = lab.get("/runs", limit=1, cursor=first["next"], **query)
    lines = rows(lab, "/runs.csv", **query)
    assert [int(line["run_id"]) for line in lines] == [
        run["run_id"] for run in first["items"] + second["items"]
    ]
    assert (second["next"], lines[0]["warnings"]) == (None, "broken_algorithm")


def test_a_run_keeps_its_repeats_budget_and_provenance(lab):
    run = lab.get("/runs/2")
    assert run["repeats"] == len(run["windows"]) >= 3
    assert run["energy_uj"] == pytest.approx(
        fmean(window["energy_uj"] for window in run["windows"])
    )
    assert {"repeatability", "supply_voltage"} < {term["name"] for term in run["budget"]}
    provenance = run["provenance"]
    assert provenance["firmware"]["sha256"] == image_for("telosb", "ecb").sha256
    assert "-Os" in provenance["firmware"]["flags"]
    assert "SIMULATED" in provenance["supply"]["identity"]
    assert (provenance["meter"]["range_a"], provenance["mote"]["chip_id"]) == (0.01, "0xf16c")


def test_the_energy_can_be_recomputed_from_the_trace(lab):
    run, trace = lab.get("/runs/2"), rows(lab, "/runs/2/trace.csv")

    def power_mw(use):
        amps = [float(line["current_a"]) for line in trace if line["used_as"].startswith(use)]
        return 1e3 * fmean((run["supply_v"] - run["shunt_ohms"] * each) * each for each in amps)

    energy_uj = (power_mw("active") - power_mw("idle")) * run["time_ms"]
    assert energy_uj == pytest.approx(run["energy_uj"], rel=1e-5)
    assert {line["source"] for line in trace} == {"simulated"}
