-- Rewrites the files in which a deletion vector only hides rows.
REORG TABLE `main`.`bronze_servicenow`.`u_item` APPLY (PURGE)
