# Joins the report's HTML, CSS and script into one page, and compiles that in as a string.

# Sets <variable> to the joined text of the files, and configures again when one of them changes.
function(laptime_read_page_files variable)
  set(joined "")
  foreach(name IN LISTS ARGN)
    file(READ ${CMAKE_CURRENT_SOURCE_DIR}/${name} text)
    string(APPEND joined "\n${text}")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

laptime_read_page_files(page page.html)
laptime_read_page_files(style page.css charts.css table.css print.css)
laptime_read_page_files(script
  script/dom.js
  script/model.js
  script/names.js
  script/filter.js
  script/view_state.js
  script/plot.js
  script/bars.js
  script/bandwidth.js
  script/comparison.js
  script/flame_layout.js
  script/flame.js
  script/histogram.js
  script/history.js
  script/hottest.js
  script/lists.js
  script/residuals.js
  script/roofline.js
  script/run.js
  script/selected.js
  script/table_columns.js
  script/table_order.js
  script/table_rows.js
  script/table_print.js
  script/table.js
  script/timer.js
  script/section.js
  script/main.js)
# The modules become one, so each must follow those it imports, and top-level names must differ.
string(REGEX REPLACE "\nimport [^;]*;" "" script "${script}")
string(CONFIGURE "${page}" page @ONLY)
string(STRIP "${page}" page)
configure_file(page.cpp.in page.cpp @ONLY)

target_sources(laptime_profiling PRIVATE
  html.cpp page_data.cpp region_data.cpp title.cpp ${CMAKE_CURRENT_BINARY_DIR}/page.cpp)
