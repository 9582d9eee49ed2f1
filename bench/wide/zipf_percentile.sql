-- An exact percentile of a few thousand groups, some of them large.
SELECT site, percentile_cont(0.75) WITHIN GROUP (ORDER BY millis) AS millis FROM clicks GROUP BY site
