<!-- Unitree Go2 on flat ground, in spheres and capsules, which every engine can put on terrain.
     Dimensions, masses, inertias and limits are Unitree's figures for the robot, and the contact and
     joint constants are UniLab's, both as given in UniLab's Go2 scene (Apache-2.0). -->
<mujoco model="go2">
  <compiler angle="radian"/>
  <!-- One robot is one island, and few of its geoms are near anything: both searches only cost time. -->
  <option timestep="0.01" cone="elliptic" impratio="100">
    <flag island="disable" midphase="disable"/>
  </option>

  <default>
    <default class="robot">
      <!-- The robot touches the floor, and never itself. -->
      <geom contype="1" conaffinity="0" condim="1" margin="0.001" rgba="0.75 0.77 0.8 1"/>
      <joint axis="0 1 0" damping="0.5" armature="0.01" frictionloss="0.2"/>
      <position kp="35" kv="0.5" forcerange="-23.7 23.7"/>
      <default class="hip">
        <joint axis="1 0 0" range="-1.0472 1.0472"/>
        <geom type="sphere" size="0.046"/>
      </default>
      <default class="thigh">
        <geom type="capsule" size="0.015" fromto="0 0 0 0 0 -0.2"/>
      </default>
      <default class="calf">
        <joint range="-2.7227 -0.83776"/>
        <position forcerange="-45.43 45.43"/>
        <geom type="capsule" size="0.012" fromto="-0.004 0 -0.005 0.02 0 -0.115"/>
      </default>
      <default class="shin">
        <geom type="capsule" size="0.011" fromto="0.021 0 -0.12 0.018 0 -0.172"/>
      </default>
      <default class="foot">
        <geom type="sphere" size="0.022" pos="-0.002 0 -0.213" priority="1" condim="6"
              friction="0.4 0.02 0.01" rgba="0.1 0.1 0.1 1"/>
      </default>
    </default>
  </default>

  <asset>
    <texture name="tiles" type="2d" builtin="checker" width="64" height="64" rgb1="0.36 0.4 0.38"
             rgb2="0.46 0.5 0.48"/>
    <material name="tiles" texture="tiles" texuniform="true" texrepeat="2 2"/>
  </asset>

  <worldbody>
    <light directional="true" pos="0 0 4" dir="0.2 0.3 -1"/>
    <geom name="floor" type="plane" size="0 0 0.1" material="tiles"/>

    <body name="base" childclass="robot" pos="0 0 0.445">
      <freejoint name="root"/>
      <inertial mass="6.921" pos="0.021112 0 -0.005366"
                fullinertia="0.02448 0.09808 0.107 0.0001217 0.001485 -3.12e-05"/>
      <geom name="trunk" type="capsule" size="0.057" fromto="-0.17 0 0 0.22 0 0"/>
      <geom name="head" type="sphere" size="0.05" pos="0.285 0 0.01"/>
      <geom name="lidar" type="sphere" size="0.047" pos="0.293 0 -0.06"/>
      <site name="imu" pos="-0.02557 0 0.04232"/>

      <body name="FL_hip" pos="0.1934 0.0465 0">
        <inertial mass="0.678" pos="-0.0054 0.00194 -0.000105"
                  fullinertia="0.00048 0.000884 0.000596 -3.01e-06 1.11e-06 -1.42e-06"/>
        <joint name="FL_hip_joint" class="hip"/>
        <geom name="FL_hip" class="hip" pos="0 0.07 0"/>
        <body name="FL_thigh" pos="0 0.0955 0">
          <inertial mass="1.152" pos="-0.00374 -0.0223 -0.0327"
                    fullinertia="0.00584 0.0058 0.00103 8.72e-05 -0.000289 0.000808"/>
          <joint name="FL_thigh_joint" class="thigh" range="-1.5708 3.4907"/>
          <geom name="FL_thigh" class="thigh"/>
          <body name="FL_calf" pos="0 0 -0.213">
            <inertial mass="0.241352" pos="0.006296 -0.000622 -0.141417"
                      fullinertia="0.001464 0.00149 5.327e-05 2.175e-07 5.967e-06 1.225e-05"/>
            <joint name="FL_calf_joint" class="calf"/>
            <geom name="FL_calf" class="calf"/>
            <geom name="FL_shin" class="shin"/>
            <geom name="FL" class="foot"/>
          </body>
        </body>
      </body>

      <body name="FR_hip" pos="0.1934 -0.0465 0">
        <inertial mass="0.678" pos="-0.0054 -0.00194 -0.000105"
                  fullinertia="0.00048 0.000884 0.000596 3.01e-06 1.11e-06 1.42e-06"/>
        <joint name="FR_hip_joint" class="hip"/>
        <geom name="FR_hip" class="hip" pos="0 -0.07 0"/>
        <body name="FR_thigh" pos="0 -0.0955 0">
          <inertial mass="1.152" pos="-0.00374 0.0223 -0.0327"
                    fullinertia="0.00584 0.0058 0.00103 -8.72e-05 -0.000289 -0.000808"/>
          <joint name="FR_thigh_joint" class="thigh" range="-1.5708 3.4907"/>
          <geom name="FR_thigh" class="thigh"/>
          <body name="FR_calf" pos="0 0 -0.213">
            <inertial mass="0.241352" pos="0.006296 0.000622 -0.141417"
                      fullinertia="0.001464 0.00149 5.327e-05 -2.175e-07 5.967e-06 -1.225e-05"/>
            <joint name="FR_calf_joint" class="calf"/>
            <geom name="FR_calf" class="calf"/>
            <geom name="FR_shin" class="shin"/>
            <geom name="FR" class="foot"/>
          </body>
        </body>
      </body>

      <body name="RL_hip" pos="-0.1934 0.0465 0">
        <inertial mass="0.678" pos="0.0054 0.00194 -0.000105"
                  fullinertia="0.00048 0.000884 0.000596 3.01e-06 -1.11e-06 -1.42e-06"/>
        <joint name="RL_hip_joint" class="hip"/>
        <geom name="RL_hip" class="hip" pos="0 0.07 0"/>
        <body name="RL_thigh" pos="0 0.0955 0">
          <inertial mass="1.152" pos="-0.00374 -0.0223 -0.0327"
                    fullinertia="0.00584 0.0058 0.00103 8.72e-05 -0.000289 0.000808"/>
          <joint name="RL_thigh_joint" class="thigh" range="-0.5236 4.5379"/>
          <geom name="RL_thigh" class="thigh"/>
          <body name="RL_calf" pos="0 0 -0.213">
            <inertial mass="0.241352" pos="0.006296 -0.000622 -0.141417"
                      fullinertia="0.001464 0.00149 5.327e-05 2.175e-07 5.967e-06 1.225e-05"/>
            <joint name="RL_calf_joint" class="calf"/>
            <geom name="RL_calf" class="calf"/>
            <geom name="RL_shin" class="shin"/>
            <geom name="RL" class="foot"/>
          </body>
        </body>
      </body>

      <body name="RR_hip" pos="-0.1934 -0.0465 0">
        <inertial mass="0.678" pos="0.0054 -0.00194 -0.000105"
                  fullinertia="0.00048 0.000884 0.000596 -3.01e-06 -1.11e-06 1.42e-06"/>
        <joint name="RR_hip_joint" class="hip"/>
        <geom name="RR_hip" class="hip" pos="0 -0.07 0"/>
        <body name="RR_thigh" pos="0 -0.0955 0">
          <inertial mass="1.152" pos="-0.00374 0.0223 -0.0327"
                    fullinertia="0.00584 0.0058 0.00103 -8.72e-05 -0.000289 -0.000808"/>
          <joint name="RR_thigh_joint" class="thigh" range="-0.5236 4.5379"/>
          <geom name="RR_thigh" class="thigh"/>
          <body name="RR_calf" pos="0 0 -0.213">
            <inertial mass="0.241352" pos="0.006296 0.000622 -0.141417"
                      fullinertia="0.001464 0.00149 5.327e-05 -2.175e-07 5.967e-06 -1.225e-05"/>
            <joint name="RR_calf_joint" class="calf"/>
            <geom name="RR_calf" class="calf"/>
            <geom name="RR_shin" class="shin"/>
            <geom name="RR" class="foot"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position name="FL_hip" joint="FL_hip_joint" class="hip"/>
    <position name="FL_thigh" joint="FL_thigh_joint" class="thigh"/>
    <position name="FL_calf" joint="FL_calf_joint" class="calf"/>
    <position name="FR_hip" joint="FR_hip_joint" class="hip"/>
    <position name="FR_thigh" joint="FR_thigh_joint" class="thigh"/>
    <position name="FR_calf" joint="FR_calf_joint" class="calf"/>
    <position name="RL_hip" joint="RL_hip_joint" class="hip"/>
    <position name="RL_thigh" joint="RL_thigh_joint" class="thigh"/>
    <position name="RL_calf" joint="RL_calf_joint" class="calf"/>
    <position name="RR_hip" joint="RR_hip_joint" class="hip"/>
    <position name="RR_thigh" joint="RR_thigh_joint" class="thigh"/>
    <position name="RR_calf" joint="RR_calf_joint" class="calf"/>
  </actuator>

  <keyframe>
    <key name="standing" qpos="0 0 0.3  1 0 0 0  0 0.8 -1.5  0 0.8 -1.5  0 1 -1.5  0 1 -1.5"
         ctrl="0 0.8 -1.5  0 0.8 -1.5  0 1 -1.5  0 1 -1.5"/>
  </keyframe>
</mujoco>
