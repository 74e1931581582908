<!-- Inquest rewrites this file at every start. Put changes in config.d/NAME.xml beside it. -->
<clickhouse>
    <users_config>users.xml</users_config>
    <timezone>UTC</timezone>
    <logger><log>warnings.log</log><size>10M</size><count>1</count><console>0</console></logger>

    <!-- Sized for a laptop that has other work to do. -->
    <max_server_memory_usage_to_ram_ratio>0.6</max_server_memory_usage_to_ram_ratio>
    <mark_cache_size>268435456</mark_cache_size>
    <!-- Merges get half of the cores, but two threads at least. -->
    <background_pool_size>{{.MergeThreads}}</background_pool_size>
    <background_merges_mutations_concurrency_ratio>{{.MergesPerThread}}</background_merges_mutations_concurrency_ratio>
    <!-- Every pass of derive reads the small tables, whose merges would else take turns with the largest. -->
    <background_merges_mutations_scheduling_policy>shortest_task_first</background_merges_mutations_scheduling_policy>
    <background_schedule_pool_size>16</background_schedule_pool_size>

    <!-- A merge that runs out of disk can leave its part unreadable, so writing stops 128 MiB short of that. -->
    <storage_configuration><disks><default><keep_free_space_bytes>134217728</keep_free_space_bytes></default></disks></storage_configuration>

    <merge_tree>
        <!-- Inquest's queries gain nothing from either default, and merges are quicker without them. -->
        <auto_statistics_types></auto_statistics_types>
        <string_serialization_version>single_stream</string_serialization_version>
        <!-- With it, a table of a megabyte or so is written anew after every small insert. -->
        <merge_selector_enable_heuristic_to_remove_small_parts_at_right>0</merge_selector_enable_heuristic_to_remove_small_parts_at_right>
        <fsync_after_insert>{{if .Disposable}}0{{else}}1{{end}}</fsync_after_insert>
        <fsync_part_directory>{{if .Disposable}}0{{else}}1{{end}}</fsync_part_directory>
    </merge_tree>
</clickhouse>
