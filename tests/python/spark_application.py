"""Spark applications in the test process, which all share one JVM."""

from contextlib import contextmanager

from pyspark.sql import SparkSession

QUIET = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.host": "127.0.0.1",
}


@contextmanager
def application(master, settings=None):
    settings = {"spark.app.name": "test"} | QUIET | (settings or {})
    spark = SparkSession.builder.master(master).config(map=settings).getOrCreate()
    system = spark._jvm.System
    try:
        yield spark
    finally:
        spark.stop()
        # The first one's settings become properties of the JVM, which later ones would inherit.
        for setting in settings:
            system.clearProperty(setting)
