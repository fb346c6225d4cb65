"""Copies one table into DuckDB with a peer, as fast as that peer can.

Usage: peers.py PEER TABLE DATABASE PAGE_SIZE WORKERS
The table ends up as peer.copied, untyped. Each peer is imported only when it runs.
"""

import importlib
import itertools
import os
import socket
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Row = dict[str, Any]

URL = os.environ["SERVICENOW_URL"]
LOGIN = (os.environ["SERVICENOW_USERNAME"], os.environ["SERVICENOW_PASSWORD"])
load = importlib.import_module


def with_dlt(table: str, database: str, page_size: int, workers: int) -> None:
    """Parallel key ranges that yield Arrow pages, which skips dlt's typing."""
    os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
    os.environ["EXTRACT__WORKERS"] = str(workers)
    dlt, arrow, orjson = load("dlt"), load("pyarrow"), load("orjson")
    requests = load("requests")

    def pages(low: str, high: str) -> Iterator[Any]:
        session = requests.Session()
        while True:
            bounds = [f"sys_id>{low}"] * bool(low) + [f"sys_id<={high}"] * bool(high)
            params = {
                "sysparm_query": "^".join([*bounds, "ORDERBYsys_id"]),
                "sysparm_limit": page_size,
                "sysparm_exclude_reference_link": "true",
                "sysparm_no_count": "true",
            }
            reply = session.get(
                f"{URL}/api/now/table/{table}", params=params, auth=LOGIN
            )
            reply.raise_for_status()
            rows = orjson.loads(reply.content)["result"]
            if rows:
                low = rows[-1]["sys_id"]
                yield arrow.Table.from_pylist(rows)
            if len(rows) < page_size:
                return

    cuts = ["", *(f"{256 * i // workers:02x}" for i in range(1, workers)), ""]
    resources = [
        dlt.resource(pages, name=f"range{i}", table_name="copied", parallelized=True)(
            low, high
        )
        for i, (low, high) in enumerate(itertools.pairwise(cuts))
    ]
    dlt.pipeline(
        pipeline_name="benchmark",
        pipelines_dir=str(Path(database).parent / "dlt"),
        destination=dlt.destinations.duckdb(database),
        dataset_name="peer",
    ).run(resources, loader_file_format="parquet", write_disposition="append")


def with_snowloader(table: str, database: str, page_size: int, workers: int) -> None:
    connection = load("snowloader").SnowConnection(
        URL, *LOGIN, page_size=page_size, display_value="false", order_by="sys_id"
    )
    rows = connection.concurrent_get_records(table, max_workers=workers)
    # It cannot ask for references without their links.
    store(
        (
            {k: v["value"] if isinstance(v, dict) else v for k, v in row.items()}
            for row in rows
        ),
        database,
    )


def with_pysnc(table: str, database: str, page_size: int, _workers: int) -> None:
    record = (
        load("pysnc")
        .ServiceNowClient(URL, LOGIN)
        .GlideRecord(table, batch_size=page_size)
    )
    record.display_value = False
    record.query()
    store((row.serialize() for row in record), database)


def store(rows: Iterable[Row], database: str) -> None:
    """Loads rows through Arrow, the quickest way into DuckDB from Python."""
    arrow, db = load("pyarrow"), load("duckdb").connect(database)
    remaining = iter(rows)
    batches = []
    while batch := list(itertools.islice(remaining, 5000)):
        batches.append(arrow.Table.from_pylist(batch))
    db.register("batches", arrow.concat_tables(batches))
    db.execute("CREATE SCHEMA peer; CREATE TABLE peer.copied AS FROM batches")
    db.close()


def only_loopback() -> None:
    """The peers refuse an IP address, so the instance has a name. No other resolves."""
    resolve = socket.getaddrinfo

    def loopback(host: Any, *args: Any, **kwargs: Any) -> Any:
        if host != "sim.localhost":
            raise socket.gaierror(f"the benchmark does not reach {host}")
        return resolve("127.0.0.1", *args, **kwargs)

    socket.getaddrinfo = loopback


if __name__ == "__main__":
    only_loopback()
    peer = {"dlt": with_dlt, "snowloader": with_snowloader, "pysnc": with_pysnc}[
        sys.argv[1]
    ]
    peer(sys.argv[2], sys.argv[3], int(sys.argv[4]), int(sys.argv[5]))
